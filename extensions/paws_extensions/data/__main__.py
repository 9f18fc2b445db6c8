import gc

from paws_extensions.data.server import server

# A large table is millions of small lists, and looking among them for cycles would take as long as reading it.
gc.freeze()
gc.set_threshold(50_000)
server.run()
