# The studies behind docs/results.md. Paths are relative to a folder `recordings` in the working
# folder; docs/results.md says which subsets it held.

p300: &unstressed {faults: []}  # benchmarks/faults.py measures those
ssvep: *unstressed
imagery: {faults: [], shortcuts: false, budgets_db: []}

studies:
  spellers:
    datasets:
      bci2_iib:
        source: bci2_iib
        path: recordings/bci2_iib
        p300: {victims: [xdawn_riemann, ridge_lda, lda, ridge_riemann, eegnet, robust_eegnet]}
      bnci2015_003: {source: bnci2015_003, path: recordings/bnci2015_003}
      jfpm: &jfpm {source: recordings, paradigm: ssvep, path: "recordings/jfpm/s{subject}-epo.fif"}
    p300: {victims: [xdawn_riemann, ridge_lda]}
    ssvep: {victims: [cca, ridge_cca]}

  calibrated:
    datasets: {jfpm: *jfpm}
    ssvep: {victims: [cca, fbcca, etrca, tdca], calibration_blocks: 2, attacks: [margin], delays_ms: [], transfer: false}

  informed:
    datasets:
      bci2_iib: {source: bci2_iib, path: recordings/bci2_iib}
      jfpm: *jfpm
    p300: {attacks: [paper, jitter, evasive], epsilon: 1, budgets_db: [18, 24, 30], transfer: false}
    ssvep: {attacks: [paper, jitter, evasive, sinusoid], spr_db: 20, budgets_db: [14, 20], transfer: false}

  causal:
    datasets:
      bci2_iib: {source: bci2_iib, path: recordings/bci2_iib}
    p300: {filter: causal, attacks: [paper], budgets_db: [], delays_ms: []}

  thesis:
    datasets: &graz
      graz_2b:
        source: recordings
        paradigm: imagery
        path: "recordings/graz_2b/sub-{subject}_ses-{session}-epo.fif"
        test_sessions: [4, 5]
    imagery: {recipes: [thesis], protocols: [within, loso, loso_all], explain: []}

  tuned:
    datasets: *graz
    imagery:
      <<: &scores_only {protocols: [loso], explain: [], calibrate: []}
      models: [eegnet, shallow, deep4, tangent, fbcsp]
      recipes: [tuned, adapted]
      seeds: [0, 1, 2]

  calibration:
    datasets: *graz
    imagery:
      <<: &no_floor {recipe_settings: {tuned: {floor: 0}}}
      models: [eegnet]
      protocols: [loso]
      seeds: [0, 1, 2]

  ablation:
    datasets: *graz
    imagery:
      <<: [*scores_only, *no_floor]
      models: [eegnet]
      recipes: [tuned, balanced, no_alignment, no_recombination, no_mirror, no_stretch]

  with_faults:
    datasets: *graz
    imagery: {<<: *scores_only, models: [eegnet], recipes: [tuned, with_faults], faults: [flat, loose]}

  eegmmidb:
    datasets: &eegmmidb
      eegmmidb:
        source: recordings
        paradigm: imagery
        path: "recordings/eegmmidb/S{subject}R{run}.edf"
        events: {T1: left, T2: right}
    imagery:
      <<: &grouped {protocols: [loso_all], folds: 4, calibrate: []}
      models: [eegnet, shallow, deep4, tangent, fbcsp]
      shortcuts: true

  eegmmidb_thesis:
    datasets: *eegmmidb
    imagery: {<<: *grouped, recipes: [thesis], explain: []}

  simulated:
    datasets:
      simulated: {source: simulated, paradigm: imagery, subjects: [1, 2, 3, 4, 5, 6], n_trials: 576, n_classes: 4}
    imagery: {<<: *no_floor, models: [eegnet, shallow], recipes: [thesis, tuned], protocols: [within, loso], explain: [], calibrate: []}
