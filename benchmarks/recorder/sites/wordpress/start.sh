# MariaDB and PHP-FPM, on sockets in this folder.
mariadbd --no-defaults --user="$(id -un)" --datadir="$PWD/db" --socket="$PWD/db.sock" \
  --skip-networking --skip-grant-tables --log-error="$PWD/db.log" &
printf '%s\n' '[global]' 'error_log = fpm.log' '[www]' "listen = $PWD/php.sock" \
  'pm = static' 'pm.max_children = 3' > fpm.conf
"${PHP_FPM:-php-fpm8.2}" --nodaemonize --allow-to-run-as-root --prefix "$PWD" --fpm-config fpm.conf &
# PHP-FPM leaves the process group, so the signal to end is passed on to it.
trap "kill $!" TERM
wait
