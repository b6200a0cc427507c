"""Two tables under a stock Piccolo Admin."""

import os
from concurrent.futures import ThreadPoolExecutor

from piccolo.apps.user.tables import BaseUser
from piccolo.columns import Integer, Varchar
from piccolo.engine.sqlite import SQLiteEngine
from piccolo.table import Table
from piccolo_admin.endpoints import create_admin
from piccolo_api.session_auth.tables import SessionsBase

DB = SQLiteEngine(path=os.environ["APP_DATA"] + "/db.sqlite3")


class User(BaseUser, db=DB, tablename="piccolo_user"):
    pass


class Sessions(SessionsBase, db=DB):
    pass


class Film(Table, db=DB):
    title = Varchar(length=80, unique=True, required=True)
    tagline = Varchar()
    minutes = Integer()


class Studio(Table, db=DB):
    name = Varchar(length=60, unique=True, required=True)
    city = Varchar()


def _seed():
    for table in User, Sessions, Film, Studio:
        table.create_table().run_sync()
    User.create_user_sync("admin", "correct-horse", admin=True, active=True, superuser=True)


ThreadPoolExecutor().submit(_seed).result()  # The server's own loop is running on this thread.
app = create_admin([Film, Studio], auth_table=User, session_table=Sessions)
