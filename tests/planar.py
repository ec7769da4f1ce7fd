"""Composing 2D pictures in plain numpy."""

import numpy as np

from tests.support import decode, levels


def noise(width, height, seed=0, channels=3):
    return np.random.default_rng(seed).integers(1, 256, (height, width, channels), np.uint8)


def solid(color, width=8, height=8):
    return np.tile(np.array(color, np.uint8), (height, width, 1))


def pasted(*placed, size=(64, 64)):
    """Images on black, each given with the left and the top of its place."""
    picture = np.zeros((size[1], size[0], 3), int)
    for image, left, top in placed:
        picture[top : top + image.shape[0], left : left + image.shape[1]] = image
    return picture


def enlarged(image, factor):
    return image.repeat(factor, axis=0).repeat(factor, axis=1)


def over(top, below):
    """RGBA over RGB, blended in linear light."""
    alpha = top[..., 3:] / 255
    return levels(decode(top[..., :3] / 255) * alpha + decode(below / 255) * (1 - alpha))


def coverage(window):
    """How much of each pixel is covered, where white is drawn on black."""
    return decode(window.read()[..., 0] / 255)


def box(mask):
    """The left, top, right and bottom edges of what is set."""
    rows, columns = mask.nonzero()
    return int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1


def flipped(tile, flips):
    """As Tiled defines it: the diagonal flip comes first."""
    tile = tile.swapaxes(0, 1) if flips & 4 else tile
    return tile[:: -1 if flips & 2 else 1, :: -1 if flips & 1 else 1]


def tiled(indices, sheet, size, flips=0):
    (width, height), flips = size, np.broadcast_to(flips, np.shape(indices))
    picture = np.zeros((len(indices) * height, len(indices[0]) * width, sheet.shape[2]), np.uint8)
    for (row, column), index in np.ndenumerate(indices):
        if index >= 0:
            y, x = divmod(int(index), sheet.shape[1] // width)
            tile = sheet[y * height :, x * width :][:height, :width]
            picture[row * height :, column * width :][:height, :width] = flipped(
                tile, flips[row, column]
            )
    return picture
