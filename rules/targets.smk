# Every study is a target, and so is each of its parts: paper, paper_download, paper_ssvep, ...


TARGETS = or_exit(plan.targets, ["all", *(rule.name for rule in workflow.rules)])

for target, (target_study, target_part) in TARGETS.items():

    rule:
        name:
            target
        input:
            lambda _, study=target_study, part=target_part: files_of(study, part),
        localrule: True
