from django.contrib import admin
from django.urls import include, path

from hosting import views

urlpatterns = [
    path("", include("labelling.urls")),
    path("", views.welcome),
    path("healthz", views.health),
    path("admin/", admin.site.urls),
    path("api/", include("dashboard.api.urls")),
]
