# Debian's Chromium, which Playwright drives in the tests of the page.
apt_install chromium
