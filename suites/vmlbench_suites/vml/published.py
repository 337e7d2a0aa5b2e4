"""Numbers published in Xiao et al., *Verbalized Machine Learning* (arXiv 2406.04344)."""

SOURCE = "Xiao et al., arXiv 2406.04344"
UNSTATED_NOTE = "The paper doesn't say whether that is one run, a mean or a best of several."

# Tables 1 and 2: Llama-3-70B, or GPT-4o for pneumonia. Only ICL's are said to be the best of five.
VML_VS_ICL = {
    "icl": {"linear": 0.38, "polynomial": 62.96, "blobs": 1.0, "circles": 0.95, "pneumonia": 0.48},
    "vml": {"linear": 0.12, "polynomial": 2.38, "blobs": 1.0, "circles": 0.95, "pneumonia": 0.74},
}

# Table 3: five runs by language, task and model.
LLMS = {
    ("English", "linear"): {
        "Claude-3.5-Sonnet": (0.000, 0.006, 0.001, 0.027, 0.002),
        "GPT-4o": (0.002, 0.015, 1.394, 0.192, 4.082),
        "DeepSeek-V3": (0.109, 0.378, 0.010, 0.009, 0.005),
        "Qwen2.5-72B-Instruct": (0.854, 0.537, 0.022, 0.769, 0.267),
    },
    ("English", "polynomial"): {
        "Claude-3.5-Sonnet": (7.687, 3.789, 1.015, 643.629, 3.095),
        "GPT-4o": (3.245, 0.614, 5.572, 10.717, 3.200),
        "DeepSeek-V3": (1.581, 356.805, 11.020, 2.389, 7.622),
        "Qwen2.5-72B-Instruct": (1.786, 1.958, 416.140, 395.642, 6.531),
    },
    ("English", "blobs"): {
        "Claude-3.5-Sonnet": (1.00, 0.70, 1.00, 0.10, 0.95),
        "GPT-4o": (1.00, 1.00, 1.00, 0.90, 1.00),
        "DeepSeek-V3": (1.00, 1.00, 0.95, 1.00, 0.95),
        "Qwen2.5-72B-Instruct": (1.00, 1.00, 1.00, 0.45, 0.30),
    },
    ("English", "circles"): {
        "Claude-3.5-Sonnet": (1.00, 1.00, 1.00, 1.00, 1.00),
        "GPT-4o": (1.00, 0.45, 1.00, 1.00, 1.00),
        "DeepSeek-V3": (0.40, 0.35, 1.00, 0.50, 1.00),
        "Qwen2.5-72B-Instruct": (0.45, 0.35, 0.35, 0.85, 0.35),
    },
    ("Chinese", "linear"): {
        "Claude-3.5-Sonnet": (0.017, 0.024, 0.121, 0.014, 0.013),
        "GPT-4o": (0.035, 3.420, 3.667, 0.227, 3.475),
        "DeepSeek-V3": (0.769, 0.652, 0.336, 1.236, 0.725),
        "Qwen2.5-72B-Instruct": (1.867, 0.465, 0.251, 0.046, 0.631),
    },
    ("Chinese", "polynomial"): {
        "Claude-3.5-Sonnet": (9.404, 6778.058, 4.704, 12.280, 16.852),
        "GPT-4o": (5.722, 9.033, 345.066, 1.537, 30.282),
        "DeepSeek-V3": (558.362, 484.519, 96.766, 42.830, 70442.614),
        "Qwen2.5-72B-Instruct": (3407.283, 5.682, 127.190, 11.144, 1090.363),
    },
}

# Table 4: Llama-3-70B's best and mean accuracy, by dimension.
DIMENSIONS = {
    2: (1.00, 0.87),
    3: (1.00, 0.99),
    4: (1.00, 0.86),
    5: (0.95, 0.51),
    6: (1.00, 0.74),
    7: (0.95, 0.79),
    8: (0.80, 0.46),
    9: (0.95, 0.65),
    10: (0.70, 0.56),
}

# Table 5, as printed: a neural net, Llama-3-70B with a prior, and the same with an interpreter.
# For these, DIGITS and MNIST, the paper doesn't say how many runs there were.
TOOLS_ROWS = (
    ("No LLM (published)", "Neural net"),
    ("Llama-3-70B (published)", "VML with prior"),
    ("Llama-3-70B (published)", "VML with prior and interpreter"),
)
TOOLS = {
    "In Domain": ("0.0073", "0.7385", "1.0e-05"),
    "Out of Domain": ("0.5840", "11.1735", "1.0e-05"),
    "Overall": ("0.2345", "5.956", "1.0e-05"),
}

DIGITS = {"vml": 1.0, "icl": 0.875}  # Section 4.10: Llama-3-70B.
MNIST = 0.97  # Appendix A.2: InternVL2-Llama3-76B.
GSM = {"before": 0.80, "after": 0.98}  # Section 4.9: Llama-3.1-8B's mean, on another template.
