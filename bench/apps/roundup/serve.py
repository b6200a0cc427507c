"""Roundup's own WSGI application, under /t/."""

import sys
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server
from wsgiref.util import shift_path_info

from roundup.cgi.wsgi_handler import RequestDispatcher


class Server(ThreadingMixIn, WSGIServer):
    pass


def application(environ, start_response):
    shift_path_info(environ)
    return RequestDispatcher("tracker")(environ, start_response)


make_server("127.0.0.1", int(sys.argv[1]), application, Server).serve_forever()
