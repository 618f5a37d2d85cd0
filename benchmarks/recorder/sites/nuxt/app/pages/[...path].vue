<script setup>
import { pageAt } from "../../content.mjs";

const route = useRoute();
const { data: page } = await useAsyncData(route.path, async () => pageAt(route.path));
</script>

<template>
  <main>
    <h1>{{ page.title }}</h1>
    <img :src="page.image" alt="" />
    <p v-for="{ path, title } in page.links" :key="path">{{ page.text }} <NuxtLink :to="path">{{ title }}</NuxtLink></p>
  </main>
</template>
