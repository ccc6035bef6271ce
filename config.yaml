# The built-in studies. docs/configuration.md has every key with its default.
# Put your own studies in a file of your own: snakemake mine --cores 8 --configfile mine.yaml

studies:
  # Simulated EEG, with everything cut down to what two cores do in a few minutes.
  demo:
    datasets:
      simulated_p300: {source: simulated, paradigm: p300, subjects: [1], n_channels: 12, n_trials: 30, n_repeats: 10}
      simulated_ssvep: {source: simulated, paradigm: ssvep, subjects: [1, 2], n_trials: 40, n_classes: 8}
      simulated_imagery: {source: simulated, paradigm: imagery, subjects: [1, 2], n_channels: 15, n_trials: 160}
    p300:
      <<: &brief {steps: 25, noise_runs: 3, budgets_db: [10, 14, 18, 22, 26, 32], delays_ms: [0, 50, 100, 200]}
      victims: [xdawn_riemann, ridge_lda]
      attacks: [paper, margin, jitter, evasive]
      repeats: [3, 10]
      epsilon: 2
      xdawn_filters: 4
    ssvep:
      <<: *brief
      victims: [cca, ridge_cca]
      attacks: [paper, margin, sinusoid]
      spr_db: 18
    imagery:
      models: [eegnet, shallow, tangent]
      recipes: [tuned, adapted]
      protocols: [within, loso, loso_all]
      calibration_trials: [20]
      budgets_db: [10, 16, 22, 28, 34]
      steps: 15
      attacked_subjects: 1
      recipe_settings:
        tuned: {epochs_within: 1, epochs_across: 1, min_steps: 120, finetune_steps: 40}

  # Both papers, with their subjects and settings.
  paper:
    datasets:
      bci3_ii: {source: bci3_ii}
      bnci2014_008: {source: bnci2014_008, p300: {epsilon: 0.8, repeats: [5, 10], filter: none}}
      wang2016: {source: wang2016, subjects: [3, 4, 12, 22, 25, 26, 32, 34], showcase: 26}
      <<: &thesis_datasets
        bnci2014_001: {source: bnci2014_001}
        bnci2014_002: {source: bnci2014_002}
        bnci2014_004: {source: bnci2014_004}
        bnci2015_001: {source: bnci2015_001}
    ssvep: &as_published {attacks: [paper], budgets_db: [], transfer: false, trim_band: false, mains: none, faults: []}
    p300: {<<: *as_published, filter: causal}
    imagery: {recipes: [thesis], faults: [], shortcuts: false, budgets_db: []}

  # Everything that goes beyond the papers, on their datasets and with all 35 SSVEP subjects.
  benchmark:
    datasets:
      bci3_ii: {source: bci3_ii}
      bnci2014_008: {source: bnci2014_008, p300: {epsilon: 0.8, repeats: [5, 10]}}
      wang2016: {source: wang2016, showcase: 26}
      <<: *thesis_datasets
    p300:
      victims: [xdawn_riemann, ridge_riemann, lda, ridge_lda, eegnet, robust_eegnet]
      attacks: [paper, margin, jitter, evasive]
    ssvep:
      victims: [cca, ridge_cca, fbcca, etrca, tdca]
      attacks: [paper, margin, jitter, evasive, sinusoid]
      calibration_blocks: 3
    imagery:
      models: [eegnet, shallow, deep4, ensemble, tangent, fbcsp]
      recipes:
        [tuned, thesis, adapted, balanced, no_alignment, no_floor, no_recombination, no_mirror,
         no_flip, no_stretch, no_smoothing, no_warmup]
      protocols: [within, loso, loso_all]
      seeds: [0, 1, 2]
