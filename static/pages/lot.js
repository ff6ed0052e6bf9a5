// Prints the lot report after all its images are decoded.
document.addEventListener("click", async (event) => {
  if (!(/** @type {Element} */ (event.target).closest("#print"))) return;
  const images = [...document.images];
  for (const image of images) image.loading = "eager";
  await Promise.allSettled(images.map((image) => image.decode()));
  print();
});
