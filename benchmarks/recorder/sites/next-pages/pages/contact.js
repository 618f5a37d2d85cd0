// A page with no data to fetch.
import { pageAt } from "../content.mjs";
import { Article } from "../next-article";

export default function Contact() {
  return <Article page={pageAt("/contact")} />;
}
