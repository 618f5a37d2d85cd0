<?php
// With the argument "install", create the tables. Without it, add the pages, posts and menu.
$_SERVER['HTTP_HOST'] = 'www.example.org';
define('WP_INSTALLING', $argc > 1);
function wp_mail() {}
function wp_install_defaults() {}
require 'public/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';
if (WP_INSTALLING) {
    wp_install('Garden centre', 'editor', 'editor@example.org', true);
    exit;
}

$site = json_decode(file_get_contents('content.json'));
$url = fn ($path) => home_url(trailingslashit($path));
foreach ($site->pages as $index => $page) {
    $parts = explode('/', trim($page->path, '/'));
    $html = "<img src='$page->image' width='640' height='240' alt=''>";
    foreach ($page->links as $link) {
        $html .= "<p>$page->text <a href='{$url($link->path)}'>$link->title</a></p>";
    }
    $id = wp_insert_post([
        'post_type' => count($parts) > 1 ? 'post' : 'page',
        'post_category' => count($parts) > 1 ? [wp_create_category($parts[0])] : [],
        'post_name' => end($parts) ?: 'home',
        'post_title' => $page->title,
        'post_content' => $html,
        'post_status' => 'publish',
        'post_author' => 1,
        'post_date' => date('Y-m-d H:i:s', strtotime('2024-01-01') + 86400 * $index),
    ]);
    if ($page->path === '/') {
        update_option('show_on_front', 'page');
        update_option('page_on_front', $id);
    }
}
$menu = wp_create_nav_menu('Main');
foreach ($site->navigation as $link) {
    $item = ['menu-item-title' => $link->title, 'menu-item-url' => $url($link->path)];
    wp_update_nav_menu_item($menu, 0, $item + ['menu-item-status' => 'publish']);
}
set_theme_mod('nav_menu_locations', ['primary' => $menu]);
update_option('show_avatars', 0);
$wp_rewrite->set_permalink_structure('/%category%/%postname%/');
delete_option('rewrite_rules');
