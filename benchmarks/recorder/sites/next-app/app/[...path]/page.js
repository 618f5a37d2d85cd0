// Everything but the products is rendered at build time.
import { pageAt, pages } from "../../content.mjs";
import { Article } from "../../next-article";

export const dynamicParams = false;
export const generateStaticParams = () =>
  pages
    .filter(({ path }) => path !== "/" && !path.startsWith("/shop/"))
    .map(({ path }) => ({ path: path.slice(1).split("/") }));

export default async function Page({ params }) {
  return <Article page={pageAt(`/${(await params).path.join("/")}`)} />;
}
