# The methods' defaults and the built-in studies. docs/configuration.md explains every key.
# Put your own studies in a file of your own: snakemake mine --cores 8 --configfile mine.yaml

cache: data
device: auto
seed: 0
downloads: {attempts: 3, urls: {}, sha256: {}}

p300:
  victims: [xdawn_riemann]
  attacks: [paper, margin]
  band: [0.1, 40]
  trim_band: true
  mains: auto
  filter: zero_phase
  epoch: 0.6
  repeats: [5, 10, 15]
  epsilon: 0.5
  xdawn_filters: 8
  template_seconds: 0.6
  steps: 150
  noise_runs: 10
  budgets_db: &budgets [10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32, 34, 36, 38, 40, 42, 44, 46]
  delays_ms: &delays [0, 25, 50, 75, 100, 125, 150, 175, 200]
  transfer: true
  defence_cost: 0.02
  false_alarms: 0.05

ssvep:
  victims: [cca]
  attacks: [paper, margin]
  band: [7, 90]
  trim_band: true
  mains: auto
  window: [0.13, 1.38]
  calibration_blocks: 1
  harmonics: 5
  spr_db: 25
  steps: 150
  noise_runs: 10
  budgets_db: *budgets
  delays_ms: *delays
  transfer: true
  defence_cost: 0.02
  false_alarms: 0.05

imagery:
  models: [eegnet, shallow, deep4]
  recipes: [tuned]
  protocols: [within, pooled, loso, loso_all]
  seeds: [0]
  stack_seeds: false
  window: auto
  explain: [thesis, tuned]
  calibrate: [tuned]
  calibration_trials: [10, 20, 40, 80, 160]
  recipe_settings:
    thesis:
      rate: 250
      band: [4, 38]
      normalise: moving
      dense: true
      epochs_within: 60
      epochs_across: 15
      min_steps: 0
      batch_size: 64
      warmup: 0
      label_smoothing: 0
      balance: 0
      recombine: 0
      mirror: false
      flip: false
      stretch: 0
      finetune_steps: 100
      finetune_rate: 0.2
      adapt_rate: 0
      networks:
        eegnet: {learning_rate: 1.0e-3, weight_decay: 0, arguments: {final_conv_length: 8, batch_norm_momentum: 0.1}}
        shallow: {learning_rate: 6.25e-4, weight_decay: 0, arguments: {final_conv_length: 30}}
        deep4: {learning_rate: 1.0e-2, weight_decay: 5.0e-4, arguments: {final_conv_length: 2}}
        other: {learning_rate: 1.0e-3, weight_decay: 0, arguments: {}}
    tuned:
      rate: 100
      band: [4, 38]
      normalise: aligned
      dense: false
      epochs_within: 45
      epochs_across: 11
      min_steps: 400
      batch_size: 32
      warmup: 0.1
      label_smoothing: 0.1
      balance: 0
      recombine: 0.25
      mirror: true
      flip: true
      stretch: 0.1
      finetune_steps: 200
      finetune_rate: 0.3
      adapt_rate: 0
      networks:
        eegnet:
          learning_rate: 2.0e-2
          weight_decay: 1.0e-2
          arguments:
            {kernel_length: 32, depthwise_kernel_length: 8, drop_prob: 0.125, batch_norm_momentum: 0.1}
        shallow:
          learning_rate: 3.0e-3
          weight_decay: 1.0e-2
          arguments: {filter_time_length: 13, pool_time_length: 40, pool_time_stride: 10}
        deep4:
          learning_rate: 5.0e-3
          weight_decay: 1.0e-2
          arguments: {filter_length_2: 5, filter_length_3: 5, filter_length_4: 5, drop_prob: 0.25}
        other: {learning_rate: 1.0e-3, weight_decay: 1.0e-2, arguments: {}}
    adapted: {base: tuned, adapt_rate: 1.0e-4}
    balanced: {base: tuned, balance: 1}
    # The ablation: `tuned` less one part each.
    no_alignment: {base: tuned, normalise: scaled}
    no_recombination: {base: tuned, recombine: 0}
    no_mirror: {base: tuned, mirror: false}
    no_flip: {base: tuned, flip: false}
    no_stretch: {base: tuned, stretch: 0}
    no_smoothing: {base: tuned, label_smoothing: 0}
    no_warmup: {base: tuned, warmup: 0}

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
    ssvep: &as_published {attacks: [paper], budgets_db: [], transfer: false, trim_band: false, mains: none}
    p300: {<<: *as_published, filter: causal}
    imagery: {recipes: [thesis]}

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
      victims: [cca, ridge_cca, fbcca, etrca]
      attacks: [paper, margin, jitter, evasive, sinusoid]
      calibration_blocks: 3
    imagery:
      models: [eegnet, shallow, deep4, tangent, fbcsp]
      recipes:
        [tuned, thesis, adapted, balanced, no_alignment, no_recombination, no_mirror, no_flip,
         no_stretch, no_smoothing, no_warmup]
      protocols: [within, loso, loso_all]
      seeds: [0, 1, 2]
