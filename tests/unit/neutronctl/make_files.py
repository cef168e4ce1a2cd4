#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Write files/: arrays as NumPy saves them, and images as Pillow and ImageMagick do.

Each image NAME comes with NAME.rgb, the pixels that Pillow reads from it.
"""

import subprocess
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

FILES = Path(__file__).parent / "files"
WIDTH, HEIGHT = 13, 9
EXIF_ORIENTATION = 0x112


def write_arrays() -> None:
    ramp = np.arange(24).reshape(2, 3, 4)
    for code in ("i1", "u1", "i2", "u2", "i4", "i8", "f2", "f4", "f8"):
        np.save(FILES / f"{code}.npy", ramp.astype(code))
    np.save(FILES / "big_endian.npy", ramp.astype(">f4"))
    np.save(FILES / "fortran.npy", np.asfortranarray(ramp.astype("i1")))
    np.save(FILES / "fortran_big_endian.npy", np.asfortranarray(ramp.astype(">i8")))
    for version in (2, 3):
        with (FILES / f"version{version}.npy").open("wb") as file:
            np.lib.format.write_array(file, ramp.astype("i2"), (version, 0))

    np.save(FILES / "scalar.npy", np.float32(1.5))
    np.save(FILES / "vector.npy", np.array([True, False, True]))
    np.save(FILES / "empty.npy", np.zeros((0, 3), "f4"))
    np.save(FILES / "halves.npy", np.array([-2.5, 2**-24, 65504, np.inf, np.nan], "f2"))
    np.save(FILES / "complex.npy", np.zeros(2, "c8"))
    np.save(FILES / "records.npy", np.zeros(2, [("x", "i4")]))
    np.save(FILES / "pickled.npy", np.array([{}], object))


def write_images() -> None:
    noise = np.random.default_rng(95).integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8)
    rgba = Image.fromarray(noise)
    rgb = rgba.convert("RGB")

    for suffix in ("png", "bmp"):
        rgb.save(FILES / f"rgb.{suffix}")
        rgba.save(FILES / f"alpha.{suffix}")
        rgb.convert("L").save(FILES / f"grey.{suffix}")
        rgb.convert("1").save(FILES / f"bilevel.{suffix}")
        rgb.quantize(16).save(FILES / f"palette.{suffix}")
    rgb.quantize(16).save(FILES / "transparent_palette.png", transparency=3)
    rgb.save(FILES / "rgb.jpg")
    rgb.save(FILES / "progressive.jpg", progressive=True, subsampling=0)
    rgb.convert("L").save(FILES / "grey.jpg")
    for orientation in range(2, 9):
        exif = Image.Exif()
        exif[EXIF_ORIENTATION] = orientation
        rgb.save(FILES / f"turned{orientation}.jpg", exif=exif, optimize=True)
        if orientation == 6:
            rgb.save(FILES / "turned6.png", exif=exif)
    rgb.save(FILES / "rgb.ppm")
    rgb.convert("L").save(FILES / "grey.pgm")

    for options, name in (
        (["-interlace", "PNG"], "PNG24:interlaced.png"),
        (["-set", "gamma", "1.0"], "PNG24:gamma.png"),
        ([], "PNG48:deep.png"),
        ([], "BMP:v5.bmp"),
    ):
        dateless = ["-define", "png:exclude-chunks=date,time"]
        subprocess.run(["convert", "rgb.png", *dateless, *options, name], cwd=FILES, check=True)

    for path in FILES.iterdir():
        if path.suffix in (".png", ".jpg", ".bmp", ".ppm", ".pgm") and path.stem != "cmyk":
            upright = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
            Path(f"{path}.rgb").write_bytes(upright.tobytes())

    rgb.convert("CMYK").save(FILES / "cmyk.jpg")
    for width, height in ((6, 4), (7, 10), (30, 1)):
        stretched = rgb.resize((width, height), Image.BILINEAR)
        (FILES / f"stretched_{width}x{height}.rgb").write_bytes(stretched.tobytes())


if __name__ == "__main__":
    write_arrays()
    write_images()
