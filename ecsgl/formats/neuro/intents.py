"""The intent codes by which NIfTI and GIFTI files say what their numbers are."""

CIFTI = range(3000, 3100)

# Those whose last axis holds the components of one thing, and not times.
NOT_SCALAR = {
    1004: "matrices",
    1005: "tensors",
    1006: "displacement vectors",
    1007: "vectors",
    1008: "points",
    1009: "triangles",
    1010: "quaternions",
    2003: "colours",
    2004: "colours",
    2006: "displacement vectors",  # From here on, FSL's.
    **dict.fromkeys((2007, 2008, 2009, 2016, 2017), "the coefficients of a warp"),
}
