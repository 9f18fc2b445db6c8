# Debian's FFmpeg, which PAWS prefers to its own, and which is the oldest that it accepts.
apt_install ffmpeg
