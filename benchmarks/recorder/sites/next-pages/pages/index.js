import { pageAt } from "../content.mjs";

export { Article as default } from "../next-article";
export const getStaticProps = () => ({ props: { page: pageAt("/") } });
