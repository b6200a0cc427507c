"""Two models under a stock Starlette-Admin."""

import os

from sqlalchemy import CheckConstraint, String, create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
from starlette.applications import Starlette
from starlette_admin.contrib.sqla import Admin, ModelView


class Base(DeclarativeBase):
    pass


class Plant(Base):
    __tablename__ = "plant"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(String(60), unique=True)
    colour: Mapped[str | None]
    height: Mapped[int | None] = mapped_column(CheckConstraint("height >= 0"))


class Garden(Base):
    __tablename__ = "garden"
    id: Mapped[int] = mapped_column(primary_key=True)
    title: Mapped[str] = mapped_column(String(60), unique=True)
    street: Mapped[str | None]


engine = create_engine(f"sqlite:///{os.environ['APP_DATA']}/db.sqlite3")
Base.metadata.create_all(engine)
app, admin = Starlette(), Admin(engine, secret_key="test-only")
for model in Plant, Garden:
    admin.add_view(ModelView(model))
admin.mount_to(app)
