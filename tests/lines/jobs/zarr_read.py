import zarr

images = zarr.open_array("images.zarr")
print(images[:16].sum())
everything = images[:]  # peak
print(everything[:, 0, 0].sum())
