"""tiles.py N: sharpens a picture of N by N pixels in strips, in three processes."""

import sys
from concurrent.futures import ProcessPoolExecutor

from PIL import Image, ImageFilter, ImageOps

STRIPS = 6


def sharpen(strip: Image.Image) -> Image.Image:
    return ImageOps.autocontrast(strip.filter(ImageFilter.UnsharpMask(2)))


def main() -> None:
    side = int(sys.argv[1])
    picture = Image.merge("RGB", [Image.effect_noise((side, side), 40) for _ in "RGB"])
    edges = [side * i // STRIPS for i in range(STRIPS + 1)]
    strips = [picture.crop((0, edges[i], side, edges[i + 1])) for i in range(STRIPS)]
    with ProcessPoolExecutor(3) as pool:
        for top, strip in zip(edges, pool.map(sharpen, strips), strict=False):
            picture.paste(strip, (0, top))
    picture.save("sharp.jpg")


if __name__ == "__main__":
    main()
