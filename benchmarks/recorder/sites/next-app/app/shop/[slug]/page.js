// Products are rendered for each request.
import { pageAt } from "../../../content.mjs";
import { Article } from "../../../next-article";

export default async function Product({ params }) {
  return <Article page={pageAt(`/shop/${(await params).slug}`)} />;
}
