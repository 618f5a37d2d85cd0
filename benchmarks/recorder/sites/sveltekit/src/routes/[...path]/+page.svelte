<script>
  let { data } = $props();
</script>

<h1>{data.title}</h1>
<img src={data.image} alt="" />
{#each data.links as { path, title } (path)}<p>{data.text} <a href={path}>{title}</a></p>{/each}
