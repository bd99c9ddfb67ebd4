"""The version that the tarball and the wheel state."""

VERSION = "0.1.0"
