<?php
// Debian's WordPress 6.1 has neither of the hints that other releases print, so both are added.

// Before 5.6: <link rel="prev"> and <link rel="next"> on posts.
add_action('wp_head', 'adjacent_posts_rel_link_wp_head');

// Since 6.8: prefetch a link when the mouse button goes down on it.
add_action('wp_footer', function () {
    $where = ['and' => [['href_matches' => '/*'], ['not' => ['href_matches' => ['/wp-*', '/*\\?(.+)']]]]];
    $rules = ['prefetch' => [['source' => 'document', 'where' => $where, 'eagerness' => 'conservative']]];
    echo '<script type="speculationrules">', json_encode($rules), '</script>';
});

// WordPress makes no request of its own, not even to the site's name.
add_filter('pre_http_request', fn () => new WP_Error('offline', 'No outgoing requests.'));
