"""Pretrained models: fetching, loading and running them."""

import os

# PyTorch reads this at its first allocation. Huge pages offset the page faults of `device.limit_heap_growth`.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
