import numpy as np
import shapely

from tests.support.factories import make_objects, make_photo


def create_tray_photo(project, label_class, count=40, *, side=50, lot="", name="tray.png", seed=0):
    """A photo of green oblongs, and its objects. The first is yellow, and the second is stunted."""
    rng = np.random.default_rng(seed)
    pixels = rng.normal((70, 60, 50), 4, (700, 1000, 3))
    shapes = []
    for number in range(count):
        left, top = number % 10 * 100 + 10, number // 10 * 100 + 10
        width, height = (rng.normal((side, side * 0.6), 1.5) * (0.4 if number == 1 else 1)).round().astype(int)
        colour = (190, 190, 70) if number == 0 else rng.normal((70, 160, 70), 3)
        pixels[top : top + height, left : left + width] = rng.normal(colour, rng.uniform(4, 6), (height, width, 3))
        shapes.append(shapely.MultiPolygon([shapely.box(left, top, left + width, top + height)]))
    photo = make_photo(project, name, pixels=pixels.clip(0, 255).astype(np.uint8), lot=lot)
    return photo, make_objects(photo, shapes, label_class)
