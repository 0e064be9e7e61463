#!/usr/bin/env bash
# package              build a .deb of all that `meson install` installs, in build-package/
source "$(dirname "$0")/lib/common.sh"

bash tools/setup.sh build package
build build-package --prefix /usr --buildtype plain -Doptimization=2 \
    -Dunit_directory=/usr/lib/systemd/system
cd build-package
as_builder rm -rf debian isolation_*.deb
as_builder cp -R ../debian debian
root=debian/isolation
as_builder meson install --quiet --no-rebuild --strip --destdir "$root"

version=$(meson introspect --projectinfo | sed 's/.*"version": "\([^"]*\)".*/\1/')
as_builder tee debian/changelog >/dev/null <<CHANGELOG
isolation ($version) unstable; urgency=medium

  * Isolation $version.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
CHANGELOG
as_builder install -D -t "$root/DEBIAN" debian/{postinst,prerm,postrm}
as_builder install -m 644 -t "$root/DEBIAN" debian/triggers
as_builder install -D -m 644 -t "$root/usr/share/doc/isolation" debian/{copyright,changelog}
as_builder find "$root/usr/share" -type f \( -path '*/man/*' -o -name changelog \) \
    -exec gzip -9n {} +
(cd "$root" && find . -path ./DEBIAN -prune -o -type f -printf '%P\0' | sort -z |
    xargs -0 md5sum) | as_builder tee "$root/DEBIAN/md5sums" >/dev/null

as_builder dpkg-shlibdeps --warnings=0 "$root"/usr/bin/* "$root"/usr/lib/*/*.so
as_builder chmod 644 "$root"/usr/lib/*/*.so
as_builder dpkg-gencontrol -P"$root"
as_builder dpkg-deb --root-owner-group --build "$root" . >/dev/null
cd .. && echo build-package/isolation_*.deb
