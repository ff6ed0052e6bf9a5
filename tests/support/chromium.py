"""How tests and benchmarks start Chromium."""

# Chromium builds its address bar's pop-ups for each new context, which costs more than most tests do.
_POP_UPS = ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup"]
# Our list replaces Playwright's, so it repeats those that would reach for the network or change how pages load.
_PLAYWRIGHTS = [
    "AimEnabled",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
]
OPTIONS = ["--disable-gpu", "--disable-quic", f"--disable-features={','.join(_POP_UPS + _PLAYWRIGHTS)}"]
