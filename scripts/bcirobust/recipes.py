"""The built-in recipes, as a config would write them. `settings.Recipe` explains the keys."""

from typing import Any

TUNED_NETWORKS: dict[str, Any] = {
    "eegnet": {
        "learning_rate": 2e-2,
        "weight_decay": 1e-2,
        "arguments": {
            "kernel_length": 32,
            "depthwise_kernel_length": 8,
            "drop_prob": 0.125,
            "batch_norm_momentum": 0.1,
        },
    },
    "shallow": {
        "learning_rate": 3e-3,
        "weight_decay": 1e-2,
        "arguments": {"filter_time_length": 13, "pool_time_length": 40, "pool_time_stride": 10},
    },
    "deep4": {
        "learning_rate": 5e-3,
        "weight_decay": 1e-2,
        "arguments": {
            "filter_length_2": 5,
            "filter_length_3": 5,
            "filter_length_4": 5,
            "drop_prob": 0.25,
        },
    },
    "other": {"learning_rate": 1e-3, "weight_decay": 1e-2},
}

_THESIS = {
    "rate": 250,
    "band": [4, 38],
    "normalise": "moving",
    "dense": True,
    "epochs_within": 60,
    "epochs_across": 15,
    "min_steps": 0,
    "batch_size": 64,
    "warmup": 0,
    "label_smoothing": 0,
    "balance": 0,
    "recombine": 0,
    "mirror": False,
    "flip": False,
    "stretch": 0,
    "lose_channels": 0,
    "finetune_steps": 100,
    "finetune_rate": 0.2,
    "networks": {
        "eegnet": {
            "learning_rate": 1e-3,
            "weight_decay": 0,
            "arguments": {"final_conv_length": 8, "batch_norm_momentum": 0.1},
        },
        "shallow": {
            "learning_rate": 6.25e-4,
            "weight_decay": 0,
            "arguments": {"final_conv_length": 30},
        },
        "deep4": {
            "learning_rate": 1e-2,
            "weight_decay": 5e-4,
            "arguments": {"final_conv_length": 2},
        },
        "other": {"learning_rate": 1e-3, "weight_decay": 0},
    },
}

RECIPES: dict[str, Any] = {
    "thesis": _THESIS,
    "tuned": {"networks": TUNED_NETWORKS},
    "adapted": {"base": "tuned", "adapt_rate": 1e-4},
    "balanced": {"base": "tuned", "balance": 1},
    "with_faults": {"base": "tuned", "lose_channels": 0.25},
    # For the shortcuts' controls. Flips would hide a cue's sign, and mirrors one that has no side.
    "control": {
        "base": "tuned",
        "flip": False,
        "mirror": False,
        "epochs_within": 15,
        "epochs_across": 4,
    },
    # The ablation: `tuned` less one part each.
    "no_alignment": {"base": "tuned", "normalise": "scaled"},
    "no_floor": {"base": "tuned", "floor": 0},
    "no_recombination": {"base": "tuned", "recombine": 0},
    "no_mirror": {"base": "tuned", "mirror": False},
    "no_flip": {"base": "tuned", "flip": False},
    "no_stretch": {"base": "tuned", "stretch": 0},
    "no_smoothing": {"base": "tuned", "label_smoothing": 0},
    "no_warmup": {"base": "tuned", "warmup": 0},
}
