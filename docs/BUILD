exports_files(["operators.md"])
