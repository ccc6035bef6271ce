# Inputs and params of the rules that read recordings.


def download_of(wildcards):
    return dataset_of(wildcards).download(wildcards.file)


def recordings(wildcards):
    """The subject's files, or the receipts of their downloads."""
    dataset = dataset_of(wildcards)
    files = dataset.subjects[wildcards.subject].files
    if dataset.is_downloaded:
        return expand(RECEIPT, **wildcards, file=[Path(file.path).name for file in files])
    return [path for file in files for path in discovery.companions(file)]


def subject_of(wildcards):
    return asdict(dataset_of(wildcards).subjects[wildcards.subject])


def file_stamps(wildcards):
    paths = [] if dataset_of(wildcards).is_downloaded else recordings(wildcards)
    return [discovery.stamp(path) for path in paths]


def reader_code(script, wildcards, *more):
    return fingerprint(script, dataset_of(wildcards).subjects[wildcards.subject].reader, *more)
