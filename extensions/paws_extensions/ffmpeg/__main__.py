from paws_extensions.ffmpeg.server import server

server.run()
