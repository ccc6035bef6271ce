# Inputs and params of the rules that read recordings.


def download_of(wildcards):
    return dataset_of(wildcards).download(wildcards.file)


def recordings(wildcards):
    """The subject's files, or the receipts of their downloads."""
    dataset = dataset_of(wildcards)
    files = dataset.subjects[wildcards.subject].files
    if dataset.is_downloaded:
        return expand(RECEIPT, **wildcards, file=[Path(file.path).name for file in files])
    return [path for file in files for path in file.paths]


def subject_of(wildcards):
    return dataset_of(wildcards).subjects[wildcards.subject].to_plain()


def file_stamps(wildcards):
    paths = [] if dataset_of(wildcards).is_downloaded else recordings(wildcards)
    return [watching.stamp(path) for path in paths]


def of_subjects(pattern):
    return lambda w: expand(pattern, **w, subject=list(dataset_of(w).subjects))


def audits(study, paradigm=None):
    return [fill(AUDIT, study=study, dataset=d.name) for d in plan.datasets(study, paradigm)]


def receipts_of(wildcards):
    """The spellers and imagery each have their own rule, and so their own names for these."""
    folder = WORK / ("imagery" if dataset_of(wildcards).paradigm == "imagery" else "")
    return {
        "receipts": of_subjects(folder / "receipt.json")(wildcards),
        "signatures": of_subjects(folder / "signatures.npz")(wildcards),
    }


def reader_code(script, wildcards, *more):
    return fingerprint(script, dataset_of(wildcards).subjects[wildcards.subject].reader, *more)
