from paws_extensions.comfyui.server import server

server.run()
