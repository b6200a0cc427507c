"""Two models under a stock Flask-Admin."""

import os

from flask import Flask
from flask_admin import Admin
from flask_admin.contrib.sqla import ModelView
from flask_admin.form import SecureForm
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
app.config.update(
    SECRET_KEY="test-only", SQLALCHEMY_DATABASE_URI=f"sqlite:///{os.environ['APP_DATA']}/db.sqlite3"
)
db = SQLAlchemy(app)


class Product(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.String(40), unique=True, nullable=False)
    stock = db.Column(db.Integer, db.CheckConstraint("stock >= 0"))
    sales = db.relationship("Sale", back_populates="product")


class Sale(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    product_id = db.Column(db.ForeignKey("product.id"), nullable=False)
    product = db.relationship(Product, back_populates="sales")


class ProductView(ModelView):
    form_base_class = SecureForm
    form_columns = ("name", "stock")
    column_editable_list = ("stock",)


Admin(app).add_view(ProductView(Product, db))
with app.app_context():
    db.create_all()
    db.session.add_all(
        [Sale(product=Product(name="Sold", stock=1)), Product(name="Doomed"), Product(name="Old")]
    )
    db.session.commit()
