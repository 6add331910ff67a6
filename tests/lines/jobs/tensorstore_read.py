import tensorstore as ts

spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": "images.zarr"}}
images = ts.open(spec, context=ts.Context({"cache_pool": {"total_bytes_limit": 2 << 30}})).result()
print(images[0].read().result().sum())
corners = images[:, 0, 0].read().result()  # peak
print(corners.sum())
