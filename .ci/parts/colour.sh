# The picture tests use Ghostscript's colour profiles: CMYK, grey and wide-gamut RGB.
apt_install libgs-common
