"""A shop in Django, with its admin and its REST framework. Run as a program, it serves on a port.

POST /stock/ with {sku: price or null} changes the stock, and POST /expire/ ends all sessions."""

import datetime
import json
import sys

import django
from django.conf import settings

settings.configure(
    SECRET_KEY="test", ALLOWED_HOSTS=["127.0.0.1"], ROOT_URLCONF=__name__, STATIC_URL="/static/",
    USE_THOUSAND_SEPARATOR=True, USE_L10N=True, DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "django.db"}},
    INSTALLED_APPS=[f"django.contrib.{name}"
                    for name in ("admin", "auth", "contenttypes", "sessions", "messages")],
    MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware",
                "django.middleware.csrf.CsrfViewMiddleware",
                "django.contrib.auth.middleware.AuthenticationMiddleware",
                "django.contrib.messages.middleware.MessageMiddleware"],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True,
                "OPTIONS": {"context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "django.contrib.messages.context_processors.messages"]}}],
    REST_FRAMEWORK={"DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
                    "PAGE_SIZE": 20})
django.setup()

# These can be imported only once Django has its settings.
from django.contrib import admin  # noqa: E402
from django.contrib.auth.models import User  # noqa: E402
from django.contrib.sessions.models import Session  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.db import connection, models  # noqa: E402
from django.http import HttpResponse  # noqa: E402
from django.urls import path  # noqa: E402
from django.views.decorators.csrf import csrf_exempt  # noqa: E402
from rest_framework import generics, pagination, serializers  # noqa: E402


class Product(models.Model):
    sku = models.CharField(max_length=20)
    price = models.DecimalField(max_digits=8, decimal_places=2)
    added = models.DateField(default=datetime.date(2025, 1, 4))

    class Meta:
        app_label, ordering = "auth", ["id"]


class Products(serializers.ModelSerializer):
    class Meta:
        model, fields = Product, ["sku", "price"]


class Cursor(pagination.CursorPagination):
    ordering = "id"


def listing(paging):
    return generics.ListAPIView.as_view(queryset=Product.objects.all(), serializer_class=Products,
                                        pagination_class=paging)


@csrf_exempt
def stock(request):
    for sku, price in json.loads(request.body).items():
        if price:
            Product.objects.update_or_create(sku=sku, defaults={"price": price})
        else:
            Product.objects.filter(sku=sku).delete()
    return HttpResponse()


@csrf_exempt
def expire(request):
    Session.objects.all().delete()
    return HttpResponse()


admin.site.register(Product, list_display=["sku", "price", "added"], list_per_page=20,
                    sortable_by=[])
urlpatterns = [path("admin/", admin.site.urls), path("stock/", stock), path("expire/", expire),
               path("api/cursor/", listing(Cursor)),
               path("api/pages/", listing(pagination.PageNumberPagination)),
               path("api/offset/", listing(pagination.LimitOffsetPagination))]

if __name__ == "__main__":
    call_command("migrate", verbosity=0)
    with connection.schema_editor() as editor:
        editor.create_model(Product)
    User.objects.create_superuser("me", password="p&ss wörd")
    Product.objects.bulk_create(Product(sku=f"s{n}", price=f"{1000 + n}.90") for n in range(95))
    call_command("runserver", f"127.0.0.1:{sys.argv[1]}", use_reloader=False)
