"""What the belt network predicts. It is apart from the network so that decoding imports no torch."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Maps = NDArray[np.float32]  # (len(Channel), height, width)
MapPredictor = Callable[[NDArray[np.uint8]], list[Maps]]  # takes RGB images of (count, height, width, 3)


class Channel(IntEnum):
    """The output maps. They are logits in the network, and 0 to 1 in `predict_maps`."""

    BODY = 0  # the pixel is on an object's body
    OBJECT = 1  # on its body, or on its tuft, hairs, awn or legs
    DEPTH = 2  # distance to the body's edge, over that body's largest such distance
    CONTACT = 3  # two objects meet here
    ERROR = 4  # the network's estimate of its own error in DEPTH
