"""Two models under a stock Flask-AppBuilder."""

import os

from flask import Flask
from flask_appbuilder import AppBuilder, Model, ModelView
from flask_appbuilder.models.sqla.base import SQLA
from flask_appbuilder.models.sqla.interface import SQLAInterface
from sqlalchemy import Column, Integer, String


class Contact(Model):
    __tablename__ = "contact"
    id = Column(Integer, primary_key=True)
    name = Column(String(60), unique=True, nullable=False)
    street = Column(String(120))


class Team(Model):
    __tablename__ = "team"
    id = Column(Integer, primary_key=True)
    title = Column(String(60), unique=True, nullable=False)
    size = Column(Integer)


class ContactView(ModelView):
    datamodel = SQLAInterface(Contact)
    list_columns = ["name", "street"]  # noqa: RUF012


class TeamView(ModelView):
    datamodel = SQLAInterface(Team)
    list_columns = ["title", "size"]  # noqa: RUF012


app = Flask(__name__)
app.config.update(
    SECRET_KEY="test-only", SQLALCHEMY_DATABASE_URI=f"sqlite:///{os.environ['APP_DATA']}/db.sqlite3"
)
with app.app_context():
    db = SQLA(app)
    builder = AppBuilder(app, db.session)
    Model.metadata.create_all(db.engine)
    builder.add_view(ContactView, "Contacts")
    builder.add_view(TeamView, "Teams")
    admins = builder.sm.find_role("Admin")
    builder.sm.add_user("admin", "Site", "Admin", "admin@example.test", admins, "correct-horse")
