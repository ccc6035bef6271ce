# bcirobust: how far an EEG decoder can be trusted.
#
#     snakemake --cores 8                               the demo, on simulated EEG
#     snakemake paper --cores 8                         both papers, on the public datasets
#     snakemake mine --cores 8 --configfile mine.yaml   your own study
#
# recordings → trials → decoders → templates → scores → tables → figures → report

from snakemake.utils import min_version

min_version("9.27")


# Loads config.yaml, lays the user's config over it, and checks the result.
include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/spellers.smk"
include: "rules/imagery.smk"
include: "rules/imagery_checks.smk"
include: "rules/faults.smk"
include: "rules/tables.smk"
include: "rules/report.smk"
include: "rules/targets.smk"


rule all:
    default_target: True
    input:
        lambda _: [path for study in plan.run for path in files_of(study)],
    localrule: True


onstart:
    preload_libraries()
    lift_the_idle_rate_limit()
    tidy_the_console()


onsuccess:
    sum_up()
    fail_if_a_decoder_did()


onerror:
    fail_if_a_decoder_did()
