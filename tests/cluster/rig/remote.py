"""A test's own folder on HDFS or S3."""

import uuid


class Remote:
    """Files are named by their path in the folder. `remote / name` is the URL."""

    def __init__(self, fs, root_url, root_path):
        name = uuid.uuid4().hex[:12]
        self.fs, self.url, self.path = fs, f"{root_url}/{name}", f"{root_path}/{name}"

    def __truediv__(self, name):
        return f"{self.url}/{name}"

    def write(self, name, content, **options):
        with self.fs.open(f"{self.path}/{name}", "wb", **options) as file:
            file.write(content.encode() if isinstance(content, str) else content)
        return self / name

    def read(self, name):
        return self.fs.cat_file(f"{self.path}/{name}")

    def files(self, folder=""):
        """The bytes of every file under a folder, hidden ones too, by its path from there."""
        top = f"{self.path}/{folder}".rstrip("/")
        paths = self.fs.find(top) if self.fs.exists(top) else []
        return {path.removeprefix(f"{top}/"): self.fs.cat_file(path) for path in paths if path != top}
