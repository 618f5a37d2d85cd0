import Image from "next/image";
import Link from "next/link";

import { navigation } from "./content.mjs";

export function Frame({ children }) {
  return (
    <>
      <nav>{navigation.map(({ path, title }) => <Link key={path} href={path}>{title}</Link>)}</nav>
      {children}
      <footer><Link href="/contact">Contact</Link></footer>
    </>
  );
}

export function Article({ page }) {
  return (
    <main>
      <h1>{page.title}</h1>
      <Image src={page.image} width={640} height={240} alt="" />
      {page.links.map(({ path, title }) => <p key={path}>{page.text} <Link href={path}>{title}</Link></p>)}
    </main>
  );
}
