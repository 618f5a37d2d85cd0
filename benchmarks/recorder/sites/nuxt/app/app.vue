<script setup>
import { navigation } from "../content.mjs";
import "../style.css";
</script>

<template>
  <nav><NuxtLink v-for="{ path, title } in navigation" :key="path" :to="path">{{ title }}</NuxtLink></nav>
  <NuxtPage />
  <footer><NuxtLink to="/contact">Contact</NuxtLink></footer>
</template>
