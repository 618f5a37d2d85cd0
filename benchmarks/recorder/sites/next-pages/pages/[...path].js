import { pageAt, pages } from "../content.mjs";

export { Article as default } from "../next-article";
export const getStaticPaths = () => ({
  paths: pages.map(({ path }) => path).filter((path) => !/^\/(shop\/.*|contact)?$/.test(path)),
  fallback: false,
});
export const getStaticProps = ({ params }) => ({ props: { page: pageAt(`/${params.path.join("/")}`) } });
