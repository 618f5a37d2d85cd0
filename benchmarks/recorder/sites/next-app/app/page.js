import { pageAt } from "../content.mjs";
import { Article } from "../next-article";

export default function Home() {
  return <Article page={pageAt("/")} />;
}
