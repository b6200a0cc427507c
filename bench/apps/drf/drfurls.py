from django.contrib.auth.models import Group
from django.urls import include, path
from rest_framework import permissions, routers, serializers, viewsets


class GroupSerializer(serializers.ModelSerializer):
    class Meta:
        model = Group
        fields = ("id", "name")


class GroupViewSet(viewsets.ModelViewSet):
    queryset = Group.objects.all()
    serializer_class = GroupSerializer
    permission_classes = (permissions.IsAuthenticated,)


router = routers.DefaultRouter()
router.register("groups", GroupViewSet)
urlpatterns = [path("", include(router.urls)), path("api-auth/", include("rest_framework.urls"))]
