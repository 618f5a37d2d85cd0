<script>
  import { navigation } from "../../content.mjs";
  import "../../style.css";

  let { children } = $props();
</script>

<nav>{#each navigation as { path, title }}<a href={path}>{title}</a>{/each}</nav>
{@render children()}
<footer><a href="/contact">Contact</a></footer>
