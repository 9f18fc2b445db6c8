# The media tests check that a character missing from one font is taken from another.
apt_install fonts-dejavu-core fonts-noto-cjk
