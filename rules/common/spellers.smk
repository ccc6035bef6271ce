# Inputs and params of the speller rules.


def paradigm_of(wildcards):
    return registry.SPELLERS[dataset_of(wildcards).paradigm]


def victim_of(wildcards):
    return registry.victim_entry(dataset_of(wildcards).paradigm, wildcards.victim)


def attack_of(wildcards, name):
    return registry.ATTACKS[dataset_of(wildcards).paradigm][name]


def attacks_of(wildcards):
    return {name: attack_of(wildcards, name) for name in dataset_of(wildcards).settings["attacks"]}


def call(wildcards, entry):
    """A registry entry together with the settings that it takes."""
    return {"target": entry.target, "settings": pick(wildcards, entry.settings)}


def setup(wildcards):
    targets = {"speller": paradigm_of(wildcards).speller, "victim": victim_of(wildcards)}
    return {name: entry.target for name, entry in targets.items()}


def speller_code(script, wildcards, *entries):
    used = [paradigm_of(wildcards).speller, victim_of(wildcards), *entries]
    return fingerprint(script, *(entry.target for entry in used))


def templates_of(wildcards):
    return expand(TEMPLATES, **wildcards, attack=attacks_of(wildcards))


def other_subjects(wildcards):
    return [name for name in dataset_of(wildcards).subjects if name != wildcards.subject]


def of_others(pattern):
    return lambda w: expand(pattern, **{**w, "subject": other_subjects(w)})


def origins(wildcards):
    """The subjects and victims whose templates are tried on this pair, starting with its own."""
    subject, victim = wildcards.subject, wildcards.victim
    victims = [name for name in dataset_of(wildcards).settings["victims"] if name != victim]
    return [(s, victim) for s in (subject, *other_subjects(wildcards))] + [
        (subject, v) for v in victims
    ]


def foreign_templates(wildcards):
    return [
        fill(TEMPLATES, wildcards, subject=subject, victim=victim, attack="margin")
        for subject, victim in origins(wildcards)
    ]
