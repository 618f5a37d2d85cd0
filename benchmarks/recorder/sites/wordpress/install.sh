# Copy Debian's WordPress into this folder, and fill a database of its own with the pages.
set -e
cp -rLn /usr/share/wordpress/. public || true # a few of Debian's links dangle
mkdir -p public/wp-content/mu-plugins
cp wp-config.php public/
cp prefetch.php public/wp-content/mu-plugins/
node -e 'import("./content.mjs").then((site) => console.log(JSON.stringify({ ...site })))' > content.json
rm -rf db
mariadb-install-db --no-defaults --user="$(id -un)" --datadir="$PWD/db" > /dev/null
mariadbd --no-defaults --user="$(id -un)" --datadir="$PWD/db" --socket="$PWD/db.sock" \
  --skip-networking --skip-grant-tables &
trap "kill $!; wait" EXIT
until [ -S db.sock ]; do sleep 1; kill -0 $!; done
mariadb --no-defaults --socket=db.sock -e 'create database site'
php fill.php install
php fill.php
